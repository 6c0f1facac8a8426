"""Finding Redis, or starting a private one."""
