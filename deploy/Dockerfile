# From the repository's root: docker build --file deploy/Dockerfile --tag rookery .

# The build image needs Rust 1.95 or later and a C compiler. The runtime image is a Debian or Ubuntu
# whose C library is no older than the build image's.
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM ${BUILD_IMAGE} AS build
ARG PROFILE=release
WORKDIR /src
COPY . .
RUN cargo install --locked --path cli --profile "${PROFILE}" --root /built --target-dir /tmp/target \
    && rm -rf /tmp/target

FROM ${RUNTIME_IMAGE}
# For TLS, for the health checks, and for uploaded bots. Add any other interpreter that bots need.
ARG PACKAGES="ca-certificates curl python3"
RUN dpkg --status ${PACKAGES} >/dev/null 2>&1 \
    || { apt-get update \
        && apt-get install --yes --no-install-recommends ${PACKAGES} \
        && rm -rf /var/lib/apt/lists/*; }
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/rookery rookery \
    && install --directory --owner rookery --group rookery \
        /var/lib/rookery /var/lib/rookery/rookery-data /secrets/worker /secrets/grafana /secrets/postgres /targets
COPY --from=build /built/bin/rookery /usr/local/bin/
COPY deploy/make-secrets deploy/compose-entrypoint /usr/local/bin/
USER 10001:10001
WORKDIR /var/lib/rookery
EXPOSE 7400
ENTRYPOINT ["rookery"]
CMD ["--help"]
