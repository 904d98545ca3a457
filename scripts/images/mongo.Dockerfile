# Stands in for the official MongoDB image, and like it runs as user 999.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
ADD host.tar /
ARG MONGOD
RUN ln -s "$MONGOD" /usr/local/bin/mongod && install -d -o 999 /data/db \
 && dir=$MONGOD && while [ "$dir" != / ]; do dir=$(dirname "$dir") && chmod a+x "$dir"; done
COPY mongo-entrypoint.sh /
USER 999
ENTRYPOINT ["sh", "/mongo-entrypoint.sh"]
