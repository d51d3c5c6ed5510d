def set_scene(caller, dress):
    return {}
