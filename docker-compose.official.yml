# Changes nothing, since NapCat starts only when it is asked for. It is here because an older `owl init` named it
# in .env, and Compose refuses to start if a file that is named there is missing.
services: {}
