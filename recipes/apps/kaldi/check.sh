#!/bin/sh
# The test asks for a GPU by default. Only its log shows that, since a CPU build also exits with 0.
exec cu-vector-test
