api_version: gbrain-schema-pack-v1
name: temporal-archive
version: 1.0.0
description: A record kept by date, from days up to years.
extends: base

page_types:
  # Each aliases `period`, so a query for one finds all four unless it is `--exact`.
  - {name: day, primitive: temporal, path_prefixes: [days/, daily/], aliases: [period]}
  - {name: week, primitive: temporal, path_prefixes: [weeks/, weekly/], aliases: [period]}
  - {name: month, primitive: temporal, path_prefixes: [months/, monthly/], aliases: [period]}
  - {name: year, primitive: temporal, path_prefixes: [years/, yearly/], aliases: [period]}
  - {name: period, primitive: temporal}
  - name: turning_point
    primitive: temporal
    path_prefixes: [turning-points/]
    frontmatter: {date: string}
link_types:
  - {name: during, inverse: includes, cardinality: one}
  - {name: follows, inverse: precedes, cardinality: one}
frontmatter_links:
  - {page_type: period, fields: [during], link_type: during}
  - {page_type: period, fields: [previous], link_type: follows}
  - {page_type: turning_point, fields: [during], link_type: during}
