# Stands in for the official Go image. The paths are the host's, because compiled packages are
# found in the cache only under the paths that they were compiled from.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
ADD host.tar /
ARG GOROOT GOMODCACHE GOCACHE
ENV PATH=${GOROOT}/bin:/usr/sbin:/usr/bin GOMODCACHE=${GOMODCACHE} GOCACHE=${GOCACHE} GOPROXY=off GOSUMDB=off
