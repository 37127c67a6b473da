api_version: gbrain-schema-pack-v1
name: agent-memory
version: 1.0.0
description: Events, the facts and relations derived from them, and an agent's memory notes.
extends: base

page_types:
  - {name: episode, primitive: temporal, extractable: true, description: An event as it arrived.}
  - {name: derivation, primitive: annotation, description: What was derived from one event.}
  - {name: entity, primitive: entity, description: An entity whose kind no event has given.}
  - {name: consolidation, primitive: annotation, description: A summary of events or notes.}
  - {name: memory, primitive: annotation, description: One claim that an agent keeps.}

# Beside the entity kinds, and those of `base`.
enrichable_types:
  - {type: entity}
  - {type: note}

# Each is a type too. Of two kinds for one name, the earlier wins.
entity_kinds:
  - {name: person}
  - {name: housemate}
  - {name: friend}
  - {name: contact_method, primitive: media}
  - {name: place}
  - {name: employer}
  - {name: work_site}
  - {name: team}
  - {name: schedule, primitive: temporal}
  - {name: calendar_item, primitive: temporal}
  - {name: project, primitive: concept}
  - {name: task, primitive: concept}
  - {name: issue, primitive: concept}
  - {name: decision, primitive: concept}
  - {name: repo, primitive: concept}
  - {name: service, primitive: concept}
  - {name: environment, primitive: concept}
  - {name: deployment, primitive: concept}
  - {name: dependency, primitive: concept}
  - {name: milestone, primitive: concept}
  - {name: document, primitive: media}
  - {name: incident, primitive: temporal}
  - {name: lesson, primitive: concept}
  - {name: rule, primitive: concept}

# Each is a verb too. Text may give the supplemental ones, and only headers the email ones.
relations:
  - {name: housemate_of}
  - {name: friend_of}
  - {name: lives_with}
  - {name: works_for}
  - {name: works_at}
  - {name: member_of}
  - {name: contact_for}
  - {name: sibling_of}
  - {name: parent_of}
  - {name: spouse_of}
  - {name: lives_in}
  - {name: works_with}
  - {name: partner_of}
  - {name: knows}
  - {name: uses}
  - {name: located_in}
  - {name: operated_by, sub_kinds: [owned_by]}
  - {name: provider_of, sub_kinds: [service_provider]}
  - {name: associated_with}
  - {name: sent, group: email}
  - {name: addressed_to, group: email}
  - {name: in, group: email}
  - {name: about, group: email}
  - {name: has_attachment, group: email}
  - {name: labeled, group: email}
  - {name: subscribed_to, group: email}
  - {name: replied_to, group: email}
  - {name: forwarded, group: email}
  - {name: supersedes, group: reserved}
  - {name: attends, group: reserved}
  - {name: shares, group: reserved}

# `cues` are words that ask for the slot in a question, beside its own name.
slots:
  - {name: birthday, cardinality: one, cues: [born, age, old]}
  - {name: location, cardinality: one, cues: [where, live, home, city]}
  - {name: timezone, cardinality: one}
  - {name: employer, cardinality: one, cues: [work, job, company]}
  - {name: role, cues: [work, job, title]}
  - {name: work_site, cardinality: one}
  - {name: roster, cardinality: one}
  - {name: rnr_location, cardinality: one}
  - {name: housemate}
  - {name: friend}
  - {name: phone_number}
  - {name: email}
  - {name: important_event}
  - {name: contact_name, cardinality: one}
  - {name: relation_type, writable: false}
  - {name: legal_name, cardinality: one}
  - {name: pronouns, cardinality: one}
  - {name: past_location}
  - {name: nationality, cardinality: one}
  - {name: language_spoken, cues: [speak]}
  - {name: marital_status, cardinality: one, cues: [married]}
  - {name: contact_method}
  - {name: partner, cardinality: one, cues: [wife, husband, spouse]}
  - {name: family_member, cues: [sister, brother, mother, father, son, daughter]}
  - {name: pet, cues: [cat, dog]}
  - {name: past_employer}
  - {name: past_role}
  - {name: skill}
  - {name: certification}
  - {name: education}
  - {name: business_entity}
  - {name: medical_condition, cues: [health]}
  - {name: medication, cues: [health]}
  - {name: allergy, cues: [allergic, eat, food]}
  - {name: blood_type, cardinality: one}
  - {name: financial_institution, cues: [bank]}
  - {name: obligation_recurring}
  - {name: income_source}
  - {name: interest_hobby}
  - {name: dietary_preference, cues: [eat, food, diet]}
  - {name: vehicle, cues: [car, drive]}
  - {name: property}

# `speaker` is who "I" is, when an event names nobody.
lanes:
  - {name: owner, speaker: Me}
  - {name: shared}
  - {name: system}
  - {name: agent, speaker: Agent}

profiles:
  - {name: chat_realtime, extractor: phrases}
  - {name: email_import, extractor: email}
  - {name: document_import, extractor: markdown}
  - {name: calendar_ingest, extractor: calendar}
  - {name: api_ingest}

# What this pack calls each thing that the engine has a use for.
memory:
  folder: memory
  default_profile: api_ingest
  object_kinds:
    event: episode
    fact: fact
    entity: entity
    relation: relation
    summary: consolidation
    support: semantic_support
  types: {companion: derivation, note: memory}
  verbs:
    derived_from: derived_from
    names: names
    covers: covers
    supersedes: supersedes
    linked: related_to
    shared_entity: shares_entity_with
    consequence: follows_from
    refinement: refines
    joint_retrieval: recalled_with
  parties: {person: person, address: contact_method, slot: email, relation: contact_for}
  email:
    document: document
    sender: sent
    recipient: addressed_to
    thread: in
    topic: about
    attachment: has_attachment
    label: labeled
    list: subscribed_to
    reply: replied_to
    forward: forwarded
  calendar:
    item: calendar_item
    when: important_event
    place: place
    location: located_in
    organizer: operated_by
    attendee: associated_with
  document: {kind: document, link: associated_with}

# Plain statements in chat. `{name}` is a run of capitalised words, and `{words}` is a few words
# that end their clause. `a|b` is either word.
phrases:
  - name: home
    say:
      - I live in {name}
      - I now|currently|still live in {name}
      - I'm living|based in {name}
      - I am living|based in {name}
      - I|I've moved to {name}
      - I just|have moved to {name}
    gives:
      - {entity: "{name}", kind: place}
      - {subject: "{speaker}", slot: location, value: "{name}"}
  - name: work
    say: ["I work at|for {name}", "I now|currently|still work at|for {name}"]
    gives:
      - {entity: "{name}", kind: employer}
      - {subject: "{speaker}", slot: employer, value: "{name}"}
  - name: job
    say: ["I work as a|an {words}"]
    gives: [{subject: "{speaker}", slot: role, value: "{words}"}]
  - name: own name
    say: ["my name is {name}"]
    gives: [{subject: "{speaker}", slot: contact_name, value: "{name}"}]
  - name: language
    say: ["I speak {name}"]
    gives: [{subject: "{speaker}", slot: language_spoken, value: "{name}"}]
  - name: allergy
    say: ["I'm allergic to {words}", "I am allergic to {words}"]
    gives: [{subject: "{speaker}", slot: allergy, value: "{words}"}]
  - name: pet
    say: ["my cat|dog|rabbit|parrot {name}"]
    gives: [{subject: "{speaker}", slot: pet, value: "{name}"}]
  - name: sibling
    say: ["my sister|brother|sibling {name}", "{name} is my sister|brother|sibling"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
      - {subject: "{name}", relation: sibling_of, object: "{speaker}"}
  - name: parent
    say: ["my mother|father|mum|mom|dad {name}", "{name} is my mother|father|mum|mom|dad"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
      - {subject: "{name}", relation: parent_of, object: "{speaker}"}
  - name: child
    say: ["my son|daughter {name}", "{name} is my son|daughter"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
      - {subject: "{speaker}", relation: parent_of, object: "{name}"}
  - name: relative
    say: ["my aunt|uncle|cousin|niece|nephew|grandmother|grandfather|grandma|grandpa {name}"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: family_member, value: "{name}"}
  - name: spouse
    say: ["my wife|husband|spouse {name}", "{name} is my wife|husband|spouse"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{name}"}
      - {subject: "{name}", relation: spouse_of, object: "{speaker}"}
  - name: partner
    say: ["my partner|girlfriend|boyfriend {name}", "{name} is my partner|girlfriend|boyfriend"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: partner, value: "{name}"}
      - {subject: "{name}", relation: partner_of, object: "{speaker}"}
  - name: friend
    say: ["my friend {name}", "{name} is my friend"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: friend, value: "{name}"}
      - {subject: "{name}", relation: friend_of, object: "{speaker}"}
  - name: housemate
    say: ["my housemate|flatmate|roommate {name}", "{name} is my housemate|flatmate|roommate"]
    gives:
      - {entity: "{name}", kind: person}
      - {subject: "{speaker}", slot: housemate, value: "{name}"}
      - {subject: "{name}", relation: housemate_of, object: "{speaker}"}

# Open lists for memory notes. The first category with a cue in the text is chosen, and else the
# first that has no cues. A cue also marks a sentence as worth remembering.
note_categories:
  - {name: Preference, cues: [prefer, prefers, dislike, dislikes, favourite, favorite, I like, I love, I hate]}
  - {name: Decision, cues: [decided, decision, agreed, chose, settled on, switched to]}
  - {name: Bug, cues: [bug, crashes, fails when, regression, root cause]}
  - {name: Workflow, cues: [always run, never run, workflow, from now on, before every, after every]}
  - {name: Research, cues: [found that, shows that, showed that, measured, according to]}
  - {name: Project, cues: [project uses, we use, repository uses, repo uses, deadline is]}
  - {name: Fact}

note_tags:
  - {name: preference, synonyms: [pref, prefs, likes, taste], cues: [prefer, prefers, dislike, dislikes, favourite, favorite]}
  - {name: project-context, synonyms: [project, context, project-info], cues: [project, repository, repo, codebase]}
  - {name: decision, synonyms: [choice, adr, decided], cues: [decided, decision, agreed, chose, settled on]}
  - {name: bug, synonyms: [defect, fault, error, glitch], cues: [bug, crash, crashes, regression, fails]}
  - {name: research, synonyms: [study, investigation], cues: [study, paper, experiment, research]}
  - {name: workflow, synonyms: [process, procedure, routine], cues: [workflow, from now on, always run, before every]}
  - {name: architecture, synonyms: [arch, system-design], cues: [architecture, backend, database, schema, queue]}
  - {name: tooling, synonyms: [tools, tool, toolchain, devtools], cues: [linter, compiler, editor, formatter, toolchain]}
  - {name: ui-ux, synonyms: [ui, ux, ux-ui, interface], cues: [UI, UX, layout, button, dark mode]}
  - {name: evaluation, synonyms: [eval, evals, benchmarking, assessment], cues: [benchmark, evaluation, metric, accuracy]}
