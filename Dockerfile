FROM python:3.15-slim AS api
RUN useradd --create-home --uid 1000 qoicheck
COPY . /src
RUN pip install --no-cache-dir --only-binary :all: --constraint /src/constraints.txt /src && rm -r /src
USER qoicheck
WORKDIR /home/qoicheck
RUN mkdir --mode 700 .qoicheck .qoicheck/programs
ENTRYPOINT ["qoicheck"]

FROM api AS worker
RUN qoicheck install-cmdstan && rm -rf ~/.cache
