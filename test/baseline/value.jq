# The reference for values, and so for hashes: jq -cj -L test/baseline 'include "value"; value("APP")'

def lists($app): split(",") | any(gsub("^\\s+|\\s+$"; "") == $app);

# The app's blocks merge with one another before the result merges into the common keys.
def value($app):
  (._perApp // {}) as $blocks
  | del(._perApp) * reduce ($blocks | keys_unsorted[] | select(lists($app))) as $name ({}; . * $blocks[$name]);
