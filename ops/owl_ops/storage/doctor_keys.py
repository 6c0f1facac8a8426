"""The keys by which `owl doctor` talks to the services. Not in keys.py, which imports every service."""

PREFIX = "owl:doctor:"


def requests_key(service: str) -> str:
    return f"{PREFIX}requests:{service}"


def answer_key(request: str) -> str:
    return f"{PREFIX}answer:{request}"
