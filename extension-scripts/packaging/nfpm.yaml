# The Debian package. The script dist sets the variables and lays out usr.
name: pgchute
version: ${VERSION}
arch: ${ARCH}
platform: linux
section: database
priority: optional
maintainer: ${MAINTAINER}
description: |-
  fast, parallel loading of CSV, text, JSON and Parquet files into PostgreSQL
  The pgchute command, and its extension for PostgreSQL 14 to 18.
# A machine that only sends files needs no server.
suggests:
  - postgresql
contents:
  - src: usr
    dst: /usr
    type: tree
