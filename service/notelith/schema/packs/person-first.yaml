api_version: gbrain-schema-pack-v1
name: person-first
version: 1.0.0
description: People, how you know them, and each time that you were in touch.
extends: base

page_types:
  # A query for any of these three finds the others, and every `person`.
  - {name: friend, primitive: entity, path_prefixes: [friends/], aliases: [person]}
  - {name: relative, primitive: entity, path_prefixes: [family/], aliases: [person]}
  - {name: colleague, primitive: entity, path_prefixes: [colleagues/], aliases: [person]}
  - {name: circle, primitive: entity, path_prefixes: [circles/], expert_routing: false}
  - name: encounter
    primitive: temporal
    path_prefixes: [encounters/]
    fields:
      follow_up?(array): string
link_types:
  - {name: introduced_by, inverse: introduced, inference: {page_type: person, regex: '\bintroduced by\b'}}
  - {name: member_of, inverse: has_member}
frontmatter_links:
  - {page_type: person, fields: [circles], link_type: member_of}
  - {page_type: encounter, fields: [with], link_type: attended, direction: in}
