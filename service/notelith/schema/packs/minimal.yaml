api_version: gbrain-schema-pack-v1
name: minimal
version: 1.0.0
description: The least that is useful, as a start for a pack of your own.
extends: null

page_types:
  - {name: person, primitive: entity, path_prefixes: [people/]}
  - {name: day, primitive: temporal, path_prefixes: [daily/, journal/]}
  - {name: source, primitive: media, path_prefixes: [sources/]}
link_types:
  - {name: cites, inverse: cited_by}
