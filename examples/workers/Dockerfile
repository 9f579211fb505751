FROM debian:12 AS server
RUN apt-get update && apt-get install -y --no-install-recommends postgresql python3-venv
COPY requirements.txt server.sh server.yml /
RUN python3 -m venv /buildgrid && /buildgrid/bin/pip install -r /requirements.txt
ENV PATH=/buildgrid/bin:$PATH
CMD ["/server.sh"]

# It needs no compiler. Only Debian's sid has buildbox.
FROM debian:sid AS worker
RUN apt-get update && apt-get install -y --no-install-recommends buildbox
COPY worker.sh /
CMD ["/worker.sh"]
