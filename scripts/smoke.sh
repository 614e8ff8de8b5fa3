#!/usr/bin/env bash
# Installs the package in an empty folder, from its tarball and from its git URL, and runs a rule
# under both import and require.
set -euo pipefail
checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

rule="
const found = []
from([{ type: 'open', at: 1 }, { type: 'buy', at: 2 }, { type: 'buy', at: 3 }])
  .pipe(detect(sequence({ open: 'open', buy: 'buy' }), eventTime((e) => e.at)))
  .subscribe((match) => found.push([match.start, match.end]))
assert.deepEqual(found, [[1, 2]])
assert.equal(timeline(sequence({ a: 'a' }), [[5, { type: 'a' }]])[0][0], 5)
assert.equal(typeof fromCsv, 'function')"

try() {
  mkdir "$scratch/$1" && cd "$scratch/$1"
  echo '{ "private": true }' >package.json
  npm install --no-audit --no-fund --loglevel error "$2"
  cat >rule.mjs <<END
import assert from 'node:assert/strict'
import { from } from 'rxjs'
import { detect, eventTime, sequence } from 'rxjs-cep'
import { fromCsv } from 'rxjs-cep/node'
import { timeline } from 'rxjs-cep/testing'
$rule
END
  sed -E "s/^import (.+) from (.+)$/const \1 = require(\2)/" rule.mjs >rule.cjs
  node rule.mjs
  node rule.cjs
  echo "Installed from $1: the rule runs under import and require"
}

npm pack --loglevel error --pack-destination "$scratch" >/dev/null
try tarball "$scratch"/*.tgz
try git "git+file://$checkout"
