# What detection knows of English names. Every entry is singular and in snake form.

# Folders that hold notes of any kind.
containers: [note, doc, document, documentation, vault, wiki, content, page, src, misc, miscellaneous,
  other, archive, inbox, draft, area, resource, reference, work, personal, private, public, file, main,
  stuff, random, general, old, new, tmp, temp, scratch, attachment, asset, export, import, data, life]

# Frontmatter keys, and first parts of tags, whose values say what a note is.
labels: [category, categories, kind, class, fileclass, note_type, notetype, note-type, type, layout]

# Keys that a note of any kind may have.
common_keys: [title, type, permalink, slug, tags, aliases, alias, created, modified, updated, id, lane,
  locked, desc, description, cssclasses, cssclass, publish, uid, nav_order, has_children, parent]

# Words that the rules for plurals get wrong.
singulars: {media: media, data: data, metadata: metadata, campus: campus, canvas: canvas, ops: ops,
  devops: devops, physics: physics, mathematics: mathematics, maths: maths, politics: politics,
  economics: economics, analytics: analytics, ethics: ethics, kubernetes: kubernetes, cookies: cookie,
  niches: niche, caches: cache, bases: base, minutes: minutes, staff: staff_member, chess: chess,
  ios: ios, aws: aws, dns: dns, css: css, js: js, os: os, gps: gps, atlas: atlas, lens: lens}

# `names` are kinds of that primitive, and `traits` are keys, categories and verbs that suggest it.
primitives:
  entity:
    names: [person, company, organization, organisation, org, team, vendor, supplier, customer, client,
      place, city, country, location, restaurant, site, product, app, tool, device, plant, animal, pet,
      species, character, band, venue, service, vehicle, account, fund, lab, school, instrument]
    traits: [email, phone, birthday, born, company, employer, role, org, address, coordinates, twitter,
      linkedin, website, founded, industry, works_at, knows]
  media:
    names: [book, paper, article, movie, film, show, podcast, episode, video, album, song, game, recipe,
      clipping, bookmark, post, essay, talk, photo, guide, tutorial, howto, runbook, manual, spec, report,
      template, dataset, course, newsletter, contract, invoice, receipt, letter, faq, reading, slide]
    traits: [url, author, authors, isbn, doi, publisher, published, director, artist, genre, pages, journal,
      cover, ingredient, ingredients, cites, authored_by, year]
  temporal:
    names: [meeting, standup, stand_up, retro, retrospective, call, interview, session, event, daily, weekly,
      monthly, journal, diary, log, trip, workout, run, incident, postmortem, release, sprint, experiment,
      appointment, visit, lecture, lesson, survey, observation, dream, changelog, minutes, milestone, shift]
    traits: [date, attendees, participants, duration, start, end, time, agenda, attended, mood]
  annotation:
    names: [highlight, quote, review, comment, testimonial, feedback, summary, claim, annotation, finding,
      hypothesis, insight, evaluation]
    traits: [confidence, quote, claim, claims, sources_from, verdict]
  concept:
    names: [concept, idea, topic, theme, term, definition, glossary, principle, pattern, tag, category, project,
      goal, task, decision, question, habit, method, feature, zettel, moc, plan, proposal, issue, bug]
    traits: [definition, status, priority, due]

# Kinds that a query for the first should find among, if the pack has it.
aliases:
  person: [contact, colleague, friend, author, researcher, engineer, employee, student, member, founder,
    candidate, advisor, investor, musician, artist, staff_member, relative, patient, teammate]
  company: [organization, organisation, org, vendor, supplier, startup]
  meeting: [standup, stand_up, retro, retrospective, call, interview]

# A name for notes that have these traits, where nothing else gives one. The most that fit win.
kinds:
  book: [isbn, isbn13, pages, publisher]
  paper: [doi, journal, abstract, arxiv, venue, citekey]
  recipe: [ingredient, ingredients, servings, serves, cuisine, prep_time, cook_time]
  movie: [director, runtime, cast, imdb]
  album: [artist, tracks, label]
  person: [email, phone, birthday, born, employer, works_at, linkedin]
  company: [industry, ceo, headquarters, employees, founded]
  meeting: [attendees, participants, agenda, attended]
  task: [due, assignee, assigned_to, priority, blocked_by]
  decision: [decision, rationale, alternatives, deciders]
  place: [coordinates, address, latitude]
  trip: [destination, itinerary]
  workout: [exercise, reps, sets, distance]
  invoice: [invoice_number, amount, paid]
  incident: [severity, root_cause, impact]
  project: [deadline, milestone, milestones, budget]
