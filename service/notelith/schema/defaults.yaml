# What every pack starts from, even one that extends nothing.
api_version: gbrain-schema-pack-v1
name: defaults
version: 1.0.0
extends: null
default_link_type: links_to
takes_kinds: [fact, take, bet, hunch]

primitives:
  - name: entity
    extractable: true
    expert_routing: true
    link_types: [works_at, founded, mentions, invested_in, advises, attended]
    frontmatter: {"aliases?": any, "email?": any, "location?": any, "role?": any}
    rubric: entity-default
  - name: media
    extractable: false
    expert_routing: false
    link_types: [cites, references, authored_by]
    frontmatter: {"url?": any, "source?": any, "author?": any, "date?": any}
    rubric: media-default
  - name: temporal
    extractable: true
    expert_routing: false
    link_types: [attended, occurred_at]
    frontmatter: {"date?": any, "attendees?": any, "duration?": any, "location?": any}
    rubric: temporal-default
  - name: annotation
    extractable: false
    expert_routing: false
    link_types: [claims, sources_from]
    frontmatter: {"confidence?": any, "valid_from?": any, "source?": any}
    rubric: annotation-default
  - name: concept
    extractable: false
    expert_routing: false
    link_types: [relates_to, supersedes, mentions]
    frontmatter: {"tags?": any}
    rubric: concept-default

rubrics:
  # For a type that the pack does not declare.
  - name: default
    checks:
      - {check: title, weight: 0.3}
      - {check: body, weight: 0.3}
      - {check: urls, weight: 0.2}
      - {check: citations, weight: 0.2}
  - name: entity-default
    checks:
      - {check: body, weight: 0.3}
      - {check: frontmatter, keys: [role, location, email], weight: 0.2}
      - {check: links, weight: 0.2}
      - {check: citations, weight: 0.2}
      - {check: freshness, weight: 0.1}
  - name: media-default
    checks:
      - {check: frontmatter, keys: [media_type, type, format], weight: 0.2}
      - {check: frontmatter, keys: [url, link], weight: 0.25}
      - {check: title, weight: 0.2}
      - {check: frontmatter, keys: [date, published, recorded], weight: 0.15}
      - {check: body, weight: 0.2}
  - name: temporal-default
    checks:
      - {check: frontmatter, keys: [date], weight: 0.3}
      - {check: body, weight: 0.3}
      - {check: frontmatter, keys: [attendees, location], weight: 0.2}
      - {check: links, weight: 0.2}
  - name: annotation-default
    checks:
      - {check: body, weight: 0.4}
      - {check: frontmatter, keys: [source], weight: 0.25}
      - {check: frontmatter, keys: [confidence], weight: 0.15}
      - {check: links, weight: 0.2}
  - name: concept-default
    checks:
      - {check: body, weight: 0.35}
      - {check: citations, weight: 0.3}
      - {check: bullets, weight: 0.2}
      - {check: links, weight: 0.15}
  # gbrain's manifests name rubrics without defining them, so every pack has these.
  - name: person-default
    checks:
      - {check: frontmatter, keys: [role, title, company], weight: 0.2}
      - {check: urls, weight: 0.2}
      - {check: timeline, weight: 0.15}
      - {check: citations, weight: 0.15}
      - {check: links, weight: 0.1}
      - {check: freshness, keys: [last_verified], weight: 0.1}
      - {check: variety, weight: 0.1}
  - name: company-default
    checks:
      - {check: body, weight: 0.2}
      - {check: frontmatter, keys: [founders, founder, ceo], weight: 0.15}
      - {check: frontmatter, keys: [funding, raised, round, investors], weight: 0.15}
      - {check: urls, weight: 0.15}
      - {check: citations, weight: 0.15}
      - {check: links, weight: 0.1}
      - {check: freshness, keys: [last_verified], weight: 0.1}
  - name: deal-default
    checks:
      - {check: frontmatter, keys: [company, target], weight: 0.25}
      - {check: frontmatter, keys: [terms, amount, valuation, round], weight: 0.25}
      - {check: frontmatter, keys: [date, closed, announced], weight: 0.15}
      - {check: urls, weight: 0.15}
      - {check: citations, weight: 0.2}
  - name: project-default
    checks:
      - {check: body, weight: 0.25}
      - {check: frontmatter, keys: [owner, owners, lead], weight: 0.2}
      - {check: timeline, weight: 0.15}
      - {check: citations, weight: 0.15}
      - {check: frontmatter, keys: [status, state, phase], weight: 0.15}
      - {check: freshness, keys: [last_verified], weight: 0.1}
  - name: source-default
    checks:
      - {check: frontmatter, keys: [url, link, source_url], weight: 0.35}
      - {check: frontmatter, keys: [author, authors, by], weight: 0.2}
      - {check: frontmatter, keys: [date, published, year], weight: 0.2}
      - {check: body, weight: 0.25}
