"""Each operation, once: authorize it and call the engine. Every interface goes through here.

A service takes a `Caller`, and the request's data as a mapping with the REST API's field names.
"""
