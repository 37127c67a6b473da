api_version: gbrain-schema-pack-v1
name: media-archive
version: 1.0.0
description: What you read, watch and hear, who made it, and what you thought of it.
extends: base

vocabularies:
  - {name: progress, values: [wanted, started, finished, dropped]}
primitives:
  - name: media
    frontmatter: {"author?": any, "year?": integer, "rating?": number, "progress?": progress}
page_types:
  - {name: highlight, primitive: annotation, path_prefixes: [highlights/]}
  # `when` types a note that lies elsewhere.
  - {name: book, primitive: media, path_prefixes: [books/], when: [{keys: [isbn]}]}
  - {name: film, primitive: media, path_prefixes: [films/, movies/], when: [{keys: [director]}]}
  - {name: album, primitive: media, path_prefixes: [albums/]}
  - {name: podcast, primitive: media, path_prefixes: [podcasts/]}
  - {name: article, primitive: media, path_prefixes: [articles/, clippings/]}
  - {name: creator, primitive: entity, path_prefixes: [creators/], aliases: [person]}
link_types:
  - {name: made_by, inverse: made}
  - {name: taken_from, inverse: has_highlight}
  - {name: adapts, inverse: adapted_as, inference: {page_type: film, target_type: book, regex: '\b(based on|adapted from)\b'}}
frontmatter_links:
  - {page_type: book, fields: [author], link_type: made_by}
  - {page_type: film, fields: [director], link_type: made_by}
  - {page_type: album, fields: [artist], link_type: made_by}
  - {page_type: highlight, fields: [from], link_type: taken_from}
