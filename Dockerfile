# docs/production.md describes the first run, which makes the certificate and token that it needs.
ARG PYTHON=3.14

FROM node:22-trixie-slim AS explorer
WORKDIR /src/web
COPY web/package.json web/package-lock.json ./
RUN npm ci --ignore-scripts --loglevel=error
COPY proto /src/proto
COPY clients/typescript/proto /src/clients/typescript/proto
COPY web ./
RUN npm run build

FROM rust:1.95-slim-trixie AS rust

FROM python:${PYTHON}-trixie AS build
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
WORKDIR /src
COPY . .
COPY --from=explorer /src/service/notelith/server/http/static service/notelith/server/http/static
RUN python -m venv /opt/notelith && /opt/notelith/bin/pip install --no-cache-dir '.[cluster]'

FROM python:${PYTHON}-slim-trixie
RUN groupadd --gid 10001 notelith \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /var/lib/notelith notelith \
    && install -d -o notelith -g notelith -m 700 /var/lib/notelith /var/lib/notelith/tls \
    && install -d /etc/notelith
COPY --from=build /opt/notelith /opt/notelith
COPY --chmod=755 deploy/container/notelith-* /usr/local/bin/
COPY --chmod=644 deploy/container/config.yml /etc/notelith/
ENV PATH=/opt/notelith/bin:$PATH NOTELITH_CONFIG=/etc/notelith/config.yml
USER 10001:10001
WORKDIR /var/lib/notelith
VOLUME /var/lib/notelith
EXPOSE 17461 17464
# An upgrade, or a new node's catching up, comes before the server is ready.
HEALTHCHECK --interval=10s --timeout=10s --start-period=15m CMD ["notelith-ready"]
ENTRYPOINT ["notelith"]
CMD ["serve"]
