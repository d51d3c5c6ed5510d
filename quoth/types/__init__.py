"""Inputs, results and errors, for the engine, the client and the API. They need only pydantic."""
