"""The only service that calls a model: prompts, routes, knowledge, tools and cleaning."""
