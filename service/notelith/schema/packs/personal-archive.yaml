api_version: gbrain-schema-pack-v1
name: personal-archive
version: 1.0.0
description: A household's places, journeys, belongings, recipes and records.
extends: base

page_types:
  - {name: place, primitive: entity, path_prefixes: [places/], expert_routing: false}
  - {name: belonging, primitive: entity, path_prefixes: [belongings/], expert_routing: false}
  - {name: trip, primitive: temporal, path_prefixes: [trips/, travel/]}
  - {name: letter, primitive: media, path_prefixes: [letters/]}
  - name: recipe
    primitive: media
    path_prefixes: [recipes/]
    when: [{categories: [ingredient]}]
    fields:
      ingredient?(array): string
  # Health and money: no extractor, and so no model, reads these.
  - name: record
    primitive: media
    path_prefixes: [records/, health/, finances/]
    extractable: false
    frontmatter: {"expires?": string}
link_types:
  - {name: visited, inverse: visited_on, inference: {page_type: trip, target_type: place}}
  - {name: sent_by, inverse: sent}
  - {name: kept_at, inverse: holds, cardinality: one}
frontmatter_links:
  - {page_type: letter, fields: [from], link_type: sent_by}
  - {page_type: belonging, fields: [place], link_type: kept_at}
