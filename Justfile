set positional-arguments

# List the recipes
default:
    @just --list

# Write bin/host with the built-in skills inside
build:
    scripts/build

# Lint, then run every test
test *flags:
    scripts/test "$@"

# Lint all Go and JavaScript
lint:
    scripts/lint

# Run the benchmarks, or only the named ones
bench *names:
    go run ./bench "$@"

# Build, then run the demo against stand-ins
demo *flags:
    scripts/demo "$@"
