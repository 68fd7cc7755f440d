# Stands in for the official postgres image, with Debian's PostgreSQL.
FROM rookery-test-base
COPY entrypoint /usr/local/bin/
STOPSIGNAL SIGINT
ENTRYPOINT ["entrypoint"]
CMD ["postgres"]
