"""The keys by which `owl doctor` talks to the services. Apart from keys.py, which loads every service."""

PREFIX = "owl:doctor:"


def requests_key(service: str) -> str:
    return f"{PREFIX}requests:{service}"


def answer_key(request: str) -> str:
    return f"{PREFIX}answer:{request}"
