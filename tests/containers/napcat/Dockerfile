# Laid out like NapCat's image, with the tests' simulated NapCat inside. Its context is the tests' folder.
ARG OWL_IMAGE
FROM ${OWL_IMAGE}
USER root
WORKDIR /app
COPY support/napcat.py support/waiting.py tests/support/
COPY containers/napcat/main.py ./
RUN mkdir -p napcat/config .config/QQ && touch napcat/napcat.mjs && echo 'exec python main.py' >entrypoint.sh
