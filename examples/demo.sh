#!/bin/sh
# Trains on the synthetic bookshop, then answers for a known user, a new user and a new item.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
program=${THAW:-$examples/../build/thaw}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$examples"/data/*.csv "$scratch"
cd "$scratch"

show() {
    printf '\n# %s\n' "$1"
    shift
    echo "\$ thaw $*"
    [ "$1" = train ] || set -- "$@" --format table
    "$program" "$@" 2>&1
}

show "Train on the synthetic bookshop in examples/data." \
    train ratings.csv --users users.csv --items items.csv -o books.thaw
show "A known user, from the club that reads romance and cooking." \
    recommend books.thaw --user u1 -n 5
show "A new user, who loved two books about space and disliked a cookbook." \
    recommend books.thaw --liked b2=5 --liked b6=5 --liked b10=1 -n 5 --explain
show "A new item, The Marmalade Comet, known only by its attributes: books like it." \
    similar books.thaw --item b101 --items new-item.csv -n 5
show "With no retraining it can be recommended: here to a member of the club that reads about space." \
    recommend books.thaw --user u2 --items new-item.csv -n 5
