#!/bin/sh
# Installs the packed SDK in a new project, and there checks and runs the README's example.
set -eu
: "${NOTELITH_SERVER:?must name a server with an empty store}"

sdk=$(cd "$(dirname "$0")/.." && pwd)
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cd "$project"

echo '{"type": "module", "private": true}' > package.json
sed -n '/^```ts$/,/^```$/{/^```/!p;}' "$sdk/README.md" > example.ts
# make has built the package already.
npm pack "$sdk" --ignore-scripts --silent
npm install ./*.tgz --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
"$sdk/node_modules/.bin/tsc" --strict --module nodenext --target es2022 --lib es2022 \
  --typeRoots "$sdk/node_modules/@types" --types node example.ts
node example.js
