FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /out/stillframe ./server/cmd/stillframe && mkdir /out/data

# It has what the binary needs: glibc, libstdc++, CA certificates and time zones.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/stillframe /usr/local/bin/stillframe
COPY --from=build --chown=65532:65532 /out/data /data
COPY LICENSE /usr/share/doc/stillframe/
USER 65532:65532
ENV STILLFRAME_DATA=/data
VOLUME /data
# The server listens on loopback until it is given an address, TLS and logins: see docs/install.md.
EXPOSE 8815 8816
ENTRYPOINT ["stillframe"]
CMD ["serve"]
