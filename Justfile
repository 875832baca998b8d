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

# Build, and install under ~/.local or the given prefix
install *prefix:
    scripts/install "$@"

# Write the release archives and .deb files to dist/, for all or the named OS/ARCH
package *targets:
    scripts/package "$@"

# Generate docs/reference.md
reference:
    scripts/reference
