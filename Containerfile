# podman build -t registry.example/celpack:0.1.1 .
FROM docker.io/library/rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --release --features cli --bin celpack \
 && scripts/rootfs target/release/celpack /rootfs

FROM scratch
COPY --from=build /rootfs /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["celpack"]
