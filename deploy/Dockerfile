# The released image: the static program, with git for remote sources. The release workflow builds
# it in a directory that has the program as amd64/hermesctl and arm64/hermesctl.
FROM alpine:3.22
RUN apk add --no-cache git openssh-client
ARG TARGETARCH
COPY $TARGETARCH/hermesctl /usr/local/bin/
USER 10000:10000
ENV HOME=/tmp
ENTRYPOINT ["hermesctl"]
