# hermesctl and your manifests in one image, so that a tag names what a fleet runs.
# From the top of the repository, after `hermesctl vendor` beside each manifest:
#   docker build -f deploy/kubernetes/Dockerfile --build-context project=deploy/kubernetes/project \
#     --build-arg REVISION="$(git describe --always --dirty --abbrev=40 --exclude '*')" .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --bin hermesctl --root /out

# No git and no certificates: all content comes from vendor/.
FROM debian:bookworm-slim
COPY --from=build /out/bin/hermesctl /usr/local/bin/
COPY --from=project --chown=10000:10000 . /project
USER 10000:10000
ARG REVISION=""
ENV HOME=/tmp HERMESCTL_REVISION=$REVISION
ENTRYPOINT ["hermesctl"]
