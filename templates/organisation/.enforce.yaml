# So that `enforce export` and `enforce explain` need no --policy here.
version: 1
extends: [policy]
