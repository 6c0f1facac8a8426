# Stand-ins for the images that OWL names, made from packages for a host that reaches no registry.
# Each has the real image's user, folders and entry point, and BusyBox where the real one has BusyBox.
ARG DEBIAN

FROM ${DEBIAN} AS python
RUN apt-get update -qq && apt-get install -qq --no-install-recommends python3-pip python-is-python3 netbase tzdata \
    && rm -r /var/lib/apt/lists
# A build must trust the same package index as its host does.
COPY ca-certificates.crt /etc/ssl/certs/
ENV LANG=C.UTF-8 SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
CMD ["python3"]

FROM ${DEBIAN} AS programs
RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends busybox-static redis-server prometheus prometheus-alertmanager
COPY caddy /usr/bin/
# Each folder under /roots gets some programs, and the libraries that they link to. ldd does not name the
# loader that Caddy needs, so it is asked about `true` as well.
RUN gather() { \
        root=/roots/$1 && shift && mkdir -p $root/bin && cp --dereference "$@" $root/bin \
        && for library in $(ldd /bin/true "$@" 2>/dev/null | grep -o '/[^ ]*\.so[^ ]*'); do \
            install -D $library $root$library; \
        done; \
    } \
    && gather busybox /bin/busybox \
    && gather redis /usr/bin/redis-server /usr/bin/redis-cli \
    && gather prometheus /usr/bin/prometheus /usr/bin/promtool \
    && gather alertmanager /usr/bin/prometheus-alertmanager /usr/bin/amtool \
    && gather caddy /usr/bin/caddy \
    && mv /roots/alertmanager/bin/prometheus-alertmanager /roots/alertmanager/bin/alertmanager \
    && cp --recursive --parents /usr/share/prometheus/alertmanager /roots/alertmanager

FROM scratch AS busybox
COPY --from=programs /roots/busybox /
RUN ["/bin/busybox", "--install", "-s", "/bin"]
RUN mkdir -m 1777 /tmp \
    && printf '%s\n' root:x:0:0::/root:/bin/sh redis:x:999:1000::/home/redis:/bin/false \
        nobody:x:65534:65534::/home:/bin/false >/etc/passwd \
    && printf '%s\n' root:x:0: redis:x:1000: nobody:x:65534: >/etc/group

FROM busybox AS redis
COPY --from=programs /roots/redis /
RUN mkdir /data && chown redis:redis /data
VOLUME /data
WORKDIR /data
CMD ["redis-server"]

FROM busybox AS prometheus
COPY --from=programs /roots/prometheus /
RUN mkdir /prometheus && chown nobody:nobody /prometheus
USER nobody
VOLUME /prometheus
WORKDIR /prometheus
ENTRYPOINT ["/bin/prometheus"]

FROM busybox AS alertmanager
COPY --from=programs /roots/alertmanager /
RUN mkdir /alertmanager && chown nobody:nobody /alertmanager
USER nobody
VOLUME /alertmanager
WORKDIR /alertmanager
ENTRYPOINT ["/bin/alertmanager"]

FROM busybox AS caddy
COPY --from=programs /roots/caddy /
RUN mkdir -p /config/caddy /data/caddy
ENV XDG_CONFIG_HOME=/config XDG_DATA_HOME=/data
WORKDIR /srv
CMD ["caddy", "run", "--config", "/etc/caddy/Caddyfile", "--adapter", "caddyfile"]
