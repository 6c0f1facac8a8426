"""Reads an outside server's answer without letting it fill memory."""

from aiohttp import ClientResponse


class TooLarge(Exception):
    pass


async def read_at_most(response: ClientResponse, most: int) -> bytes:
    if (response.content_length or 0) > most:
        raise TooLarge
    raw = bytearray()
    async for piece in response.content.iter_any():
        raw += piece
        if len(raw) > most:
            raise TooLarge
    return bytes(raw)
