#!/usr/bin/env bash
# Usage: run.sh [--forward PORT]... [--gpu PROFILE] [OPTION...] FOLDER
#
# Boots TF-A, OP-TEE and Debian's Linux on the simulated board, with a shell on this terminal. It
# has the trusted application, the arm64 cody on its PATH, and FOLDER on /share. `exit` powers off.
# The options are those of simboard/run.sh.
exec "$(dirname "$0")/../../../simboard/run.sh" --trustzone "$@"
