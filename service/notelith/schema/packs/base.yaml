api_version: gbrain-schema-pack-v1
name: base
version: 1.0.0
description: The default pack. Its types, folders and verbs are those of gbrain-base 1.0.0.
extends: null

# The first type with a matching prefix wins, so the order matters.
page_types:
  - {name: writing, primitive: media, path_prefixes: [writing/], extractable: true}
  - {name: analysis, primitive: media, path_prefixes: [wiki/analysis/]}
  - {name: guide, primitive: media, path_prefixes: [wiki/guides/, wiki/guide/]}
  - {name: hardware, primitive: media, path_prefixes: [wiki/hardware/]}
  - {name: architecture, primitive: media, path_prefixes: [wiki/architecture/]}
  - {name: concept, primitive: concept, path_prefixes: [wiki/concepts/, wiki/concept/], extractable: true}
  - {name: person, primitive: entity, path_prefixes: [people/, person/], extractable: false}
  - {name: company, primitive: entity, path_prefixes: [companies/, company/], extractable: false}
  - {name: deal, primitive: temporal, path_prefixes: [deals/, deal/], extractable: false}
  - {name: yc, primitive: entity, path_prefixes: [yc/], extractable: false, expert_routing: false}
  - {name: civic, primitive: entity, path_prefixes: [civic/], extractable: false, expert_routing: false}
  - {name: project, primitive: concept, path_prefixes: [projects/, project/], rubric: project-default}
  - {name: source, primitive: media, path_prefixes: [sources/, source/], extractable: true, rubric: source-default}
  - {name: media, primitive: media, path_prefixes: [media/]}
  - {name: email, primitive: temporal, path_prefixes: [emails/, email/]}
  - {name: slack, primitive: temporal, path_prefixes: [slack/]}
  - {name: calendar-event, primitive: temporal, path_prefixes: [cal/, calendar/]}
  - {name: note, primitive: concept, path_prefixes: [notes/, note/], extractable: true, rubric: default}
  - {name: meeting, primitive: temporal, path_prefixes: [meetings/, meeting/]}
  - {name: conversation, primitive: temporal, path_prefixes: [conversations/]}
  - {name: atom, primitive: annotation, path_prefixes: [atoms/]}
  - {name: event, primitive: temporal, path_prefixes: [life/events/], extractable: false}
  - {name: diary, primitive: temporal, path_prefixes: [life/diary/], extractable: false}
  - {name: code, primitive: media}
  - {name: image, primitive: media}
  - {name: synthesis, primitive: annotation}
  - {name: extract_receipt, primitive: annotation, path_prefixes: [extracts/]}

# An inferred edge leaves the page, so each cue is bound to the pages that can be its subject.
link_types:
  - {name: attended, inverse: attended_by}
  - {name: image_of}
  - name: founded
    inverse: founded_by
    inference:
      page_type: [person, company]
      regex: '(?i-u)\b(co-?)?(founded|founder (of|at))\b'
  - name: invested_in
    inverse: funded_by
    inference:
      page_type: [person, company]
      regex: '(?i-u)\b(invest(ed|s|or|ing) in|backed|funded)\b'
  - name: advises
    inverse: advised_by
    inference:
      page_type: person
      regex: '(?i-u)\b(advises|advising|advis[eo]r (to|at|for|of))\b'
  - name: works_at
    inverse: employs
    inference:
      page_type: person
      regex: '(?i-u)\b(work(s|ing)? (at|for)|(ceo|cto|cfo|coo|cmo) (of|at))\b|(^ ?|\b(is|now|currently) )employed (at|by)\b'
  - {name: yc_partner}
  - {name: led_round}
  - {name: discussed_in}
  - {name: source}
  - {name: related_to}
  - {name: mentions}

frontmatter_links:
  - {page_type: person, fields: [company, companies], link_type: works_at, direction: out}
  - {page_type: person, fields: [founded], link_type: founded, direction: out}
  - {page_type: company, fields: [key_people], link_type: works_at, direction: in}
  - {page_type: company, fields: [partner], link_type: yc_partner, direction: in}
  - {page_type: company, fields: [investors], link_type: invested_in, direction: in}
  - {page_type: deal, fields: [investors], link_type: invested_in, direction: in}
  - {page_type: deal, fields: [lead], link_type: led_round, direction: in}
  - {page_type: meeting, fields: [attendees], link_type: attended, direction: in}

enrichable_types:
  - {type: person, rubric: person-default}
  - {type: company, rubric: company-default}
  - {type: deal, rubric: deal-default}
