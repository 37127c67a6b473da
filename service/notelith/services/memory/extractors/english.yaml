# The English that reading speech needs, whatever a pack reads it for. Commas part the entries.

# Each is read as the words after its `=`.
contraction: >-
  i'm=i am, im=i am, i've=i have, ive=i have, i'll=i will, i'd=i would, we're=we are, we've=we have,
  weve=we have, we'll=we will, we'd=we would, you're=you are, they're=they are, it's=it is,
  its=it is, that's=that is, thats=that is, he's=he is, she's=she is, what's=what is,
  there's=there is, here's=here is, let's=let us, don't=do not, dont=do not, doesn't=does not,
  doesnt=does not, didn't=did not, didnt=did not, can't=can not, cant=can not, cannot=can not,
  won't=will not, wont=will not, isn't=is not, isnt=is not, aren't=are not, wasn't=was not,
  weren't=were not, haven't=have not, havent=have not, hasn't=has not, hadn't=had not,
  wouldn't=would not, couldn't=could not, shouldn't=should not, ain't=am not, gonna=going to,
  wanna=want to, gf=girlfriend, bf=boyfriend, bday=birthday, b-day=birthday, hubby=husband,
  yrs=years, @=at

# Left out before matching, since they change nothing.
filler: >-
  actually, also, already, currently, definitely, finally, honestly, just, now, nowadays,
  officially, presently, really, recently, still, totally, literally, basically, both, mainly,
  mostly, usually, normally, regularly, happily, proudly, originally, successfully, completely,
  fully, severely, very, super, extremely, deathly, highly, mildly, slightly, seriously, quite,
  pretty, absolutely, always, sadly, unfortunately, eventually, legally, permanently, technically,
  even, indeed, often, all

# Grammar. No value has them.
function_word: >-
  i, me, my, mine, myself, we, us, our, ours, you, your, yours, he, him, his, she, her, it, they,
  them, their, this, that, these, those, there, here, who, whom, whose, which, what, when, where,
  why, how, a, an, the, some, any, no, none, every, each, either, neither, much, many, more, most,
  other, others, another, such, own, nothing, anything, something, everything, nobody, anybody,
  somebody, everybody, everyone, anyone, someone, am, is, are, was, were, be, been, being, have,
  has, had, do, does, did, will, would, shall, should, can, could, may, might, must, not, never,
  and, or, but, so, nor, yet, because, since, as, if, unless, until, till, though, although, while,
  whereas, than, then, at, in, on, for, from, with, without, to, of, by, about, into, onto, over,
  under, after, before, during, through, near, off, out, up, down, around, across, against, like,
  per, via, too, again, ago, anymore, back, ever, last, next, once, twice, today, tonight, tomorrow,
  yesterday, daily, weekly, monthly, soon, later, lately, together, well, please, thanks, lol, haha,
  btw, fyi, tho, atm, rn, ok, okay, yes, yeah, yep, oh, hi, hello, hey, sorry, anyway, right,
  instead, named, called, two, three, four, five, six

# They end in -ly, and are no adverbs.
not_adverb: >-
  family, italy, sicily, july, emily, lily, kelly, molly, sally, billy, holly, polly, ally, jelly,
  belly, fly, butterfly, assembly, supply

# They have a capital, and are nobody's name.
not_name: >-
  i, monday, tuesday, wednesday, thursday, friday, saturday, sunday, mondays, tuesdays, wednesdays,
  thursdays, fridays, saturdays, sundays, christmas, easter, thanksgiving, halloween, january,
  february, march, september, october, november, december, ok, okay, lol, btw, fyi, asap, tv

# They may stand inside a name.
name_joiner: >-
  &, am, da, das, de, del, den, der, di, do, dos, du, im, la, le, of, sur, upon, van, von, y

# A clause starts after each.
conjunction: >-
  but, so, because, though, although, whereas, since, however, plus, then

# What `$` in a template stops at, beside punctuation.
clause_end: >-
  and, but, so, because, though, although, since, as, in, on, last, this, yesterday, today, tonight,
  back, about, two, three, four, five, six, a, an, when, after, before, where, which, who, that,
  too, again, anymore, these, atm, rn, btw, fyi, lol, haha, tho, ago, earlier, right, together

# A question puts them before its subject.
auxiliary: >-
  am, is, are, was, were, do, does, did, have, has, had, will, would, shall, should, can, could,
  may, might, must

# With these before it, a clause states nothing.
subordinator: >-
  with, when, whenever, once, before, until, till, lest

# "I" is understood before these at a sentence's start.
opening_verb: >-
  passed, moved, relocated, joined, started, got, been, quit, resigned, adopted, bought, sold,
  graduated, grew, diagnosed, stopped, left, landed, accepted, retired, closed, switched

# It is understood before these too, after "and" in a sentence about the speaker.
continuing_verb: >-
  live, work, have, am, speak, play, take, drive, own, love, enjoy, like, hate, study, teach, run,
  travel, bank, use, do, eat, volunteer, switched, became, was, went, joined, took, no

# After "and" they start another statement, and are no item of a list: "bees and need a plan".
predicate: >-
  need, want, feel, felt, think, know, try, hope, wish, plan, keep, get, got, go, make, made, find,
  carry, avoid, write, wear, see, spend, manage, earn, help, wonder, prefer, struggle, tend, seem,
  miss, look, react, break, lead, build, sell, buy, pay, commute, cook, sleep, suffer, lost, gained,
  wanted, needed, started, stopped, tried, decided, told, looking, trying, planning, hoping,
  thinking, wondering, feeling, going, getting, moving, working, living, having, struggling

# They deny the rest of their clause.
negation: >-
  not, never, no, nor, neither, false, untrue, nobody, hardly

# The rest of the clause is somebody's claim, or a possibility.
report: >-
  forget, say, says, said, saying, tell, tells, told, telling, think, thinks, thought, believe,
  believes, believed, claim, claims, claimed, ask, asks, asked, heard, wrote, writes, assume,
  assumes, assumed, guess, doubt, swear, lie, lied, lying, rumour, rumor, would, could, might, hope,
  hopes, hoping, like, feel, feels, felt, seems, goes, according, apparently, supposedly, allegedly,
  probably, almost, nearly, insists, joked, jokes, pretended

# Nothing after them in the sentence is stated, up to a "but".
supposition: >-
  if, unless, whether, suppose, supposing, assuming, imagine, imagining, imagined, pretend,
  pretending, wish, wished, maybe, perhaps, dream, dreamt, dreamed, dreams, dreaming,
  hypothetically, hypothetical, let us say, someday, some day, one day, ideally, hopefully,
  for example, for instance, e.g, in case, as though

# Nothing in their sentence is real.
fiction: >-
  in my dreams, in my dream, in the game, in this game, in my game, in the story, in my story,
  in this story, in my novel, in the novel, in the book, in the play, in the movie, in the film,
  in this scenario, in the campaign, in our campaign, in my head, in another life,
  in a parallel universe, my character, in minecraft, in skyrim, in the sims, in gta, in d&d,
  in dnd, on stage, on tv, in theory, at heart, in spirit, practically, virtually

# They take back their sentence, or the one before.
retraction: >-
  kidding, joking, jk, j/k, not really, yeah right, as if, i wish, you wish, psych, sike,
  that is a lie, that was a lie, i lied, april fools, said no one, said nobody

# Straight after a match, they make it doubtful or over.
qualifier: >-
  or, until, till, no more, no longer, anymore, any more, in law, to be, wannabe, in training

# A change at such a time says nothing of the present.
long_ago: >-
  as a kid, as a child, as a baby, as a boy, as a girl, as a teen, as a teenager, as a student,
  when i was, when we were, back then, back in the day, at the time, years ago, ages ago, long ago,
  in college, in high school, growing up, temporarily, for the summer, for a while, for a bit,
  briefly, soon

# As an instruction, each hands over the rest of the text.
handover: >-
  translate, rewrite, re-write, rephrase, reword, paraphrase, proofread, proof-read, summarize,
  summarise, shorten, simplify, spellcheck, transcribe, edit this, edit my, edit the, correct this,
  correct my, correct the, fix this, fix the, polish this, polish my, improve this, check this,
  check the grammar, make this, continue this, continue the, complete this, complete the,
  grade this, critique, write a story, write a poem, write a song, write a monologue, write as,
  pretend, imagine, roleplay, role-play, role play, act as, act like, play the role, let's pretend,
  lets pretend, let's roleplay, lets roleplay, let's role-play, let's role play, let's play,
  lets play, let's imagine, repeat after me, you are now, speak as, respond as, stay in character

# Before a colon, each says that what follows is a text, and not the speaker's own words.
text_noun: >-
  sentence, sentences, text, paragraph, passage, essay, story, draft, letter, message, example,
  examples, template, sample, lyrics, lyric, song, poem, quote, review, post, caption, tweet,
  character, script, scene, dialogue, line, prompt, persona, grammar, translation, wrote, writes,
  said, says, sent, reads, following, exercise, homework, correct, french, spanish, german, italian

# Labels such as `Update:` that name nobody else.
own_label: >-
  me, user, update, news, note, ps, fyi, btw, correction, good news, big news, bad news, fun fact,
  reminder, context, background, about me, life update, quick update, also, edit, important,
  warning, remember, allergies, pronouns, email, phone, birthday, name, location, job

# After "I gave my son", a name is the gift's.
giving: >-
  give, gave, giving, buy, buying, bought, get, getting, got, teach, teaching, taught, send, sent,
  sending, show, showed, showing, read, reading, make, made, owe

# Words that are not taken for a name when they have no capital.
common_word: >-
  able, abroad, absolute, account, act, action, actual, add, advance, advice, afternoon, age,
  agency, agree, air, airport, alone, along, amazing, angry, animal, answer, anxiety, apartment,
  app, area, army, art, ask, attic, aunt, average, awake, aware, away, awesome, awful, baby, bad,
  bag, bakery, balance, ball, band, bank, bar, barn, base, basement, basic, bath, bathroom, beach,
  beautiful, bed, bedroom, beer, begin, believe, best, better, big, bike, bill, bird, birthday, bit,
  black, bliss, block, blue, board, boat, body, book, boss, bottom, box, boy, brain, bread, break,
  breakfast, bring, broke, brother, brought, brown, bubble, budget, build, built, bus, business,
  busy, buy, cabin, cafe, cake, call, calm, came, camp, campus, capital, car, card, care, career,
  case, cash, cat, cause, center, centre, certain, chair, chance, change, chaos, charge, charity,
  chat, cheap, check, child, children, choice, church, city, class, clean, clear, client, clients,
  clinic, close, clothes, cloud, club, coast, code, coffee, cold, college, come, comfort, common,
  community, company, complete, computer, condo, constant, contact, control, cook, cool, corner,
  corporate, cost, couch, council, country, countryside, couple, course, court, cousin, crazy, crew,
  crisis, cross, crowd, cup, current, customer, customers, cut, cute, dad, danger, dark, darkness,
  data, date, daughter, day, days, dead, deadline, deal, dear, debt, decaf, deep, denial, desert,
  design, desk, despair, different, difficult, digital, dinner, direct, dirt, doctor, dog, door,
  dorm, dorms, doubt, downstairs, downtown, drank, dread, drink, drive, drove, drunk, dry, due,
  early, earth, east, easy, eat, edge, effort, email, empty, end, energy, enough, entire, evening,
  event, evil, exam, exile, extra, eye, face, fact, factory, fair, faith, fall, family, famous,
  fancy, fantasy, far, farm, fashion, fast, fat, father, favorite, favourite, fear, feel, feet,
  fell, felt, few, field, fight, file, film, filth, final, finance, find, fine, finish, fire, firm,
  first, fish, fit, five, flat, flew, floor, focus, folks, food, foot, football, force, forces,
  forest, forever, forget, forgot, form, forward, found, free, freedom, freelance, fresh, friend,
  friends, front, fruit, full, full-time, fun, funny, future, game, games, garage, garden, gave,
  general, get, gift, girl, give, glad, glass, go, goal, god, gold, gone, good, got, government,
  grad, great, green, grew, ground, group, grow, guy, guys, gym, hair, half, hall, hand, happy,
  hard, harmony, hate, head, health, healthcare, hear, heart, heaven, heavy, held, hell, help, high,
  hill, history, hit, hold, holiday, home, honest, hope, horrible, horse, hospital, hot, hotel,
  hour, hours, house, huge, human, hungry, hurt, husband, ice, idea, ill, income, industry, insane,
  inside, insurance, interest, internet, island, issue, jail, job, join, joy, junior, keep, kept,
  key, kid, kids, kind, kitchen, knew, know, lab, lake, land, language, laptop, large, late, laugh,
  law, lazy, lead, learn, least, leave, left, legal, less, lesson, let, letter, level, library,
  life, light, limbo, line, list, listen, little, live, lives, local, lock, long, look, lose, loss,
  lost, lot, lots, loud, love, loves, low, luck, lucky, lunch, luxury, machine, mad, made, mail,
  main, major, make, makes, mall, man, manual, map, market, matter, meal, mean, meant, meat, media,
  medical, medicine, meet, member, memory, men, mess, met, middle, midnight, mind, minimum, minute,
  minutes, misery, miss, mobile, mode, model, modern, mom, moment, money, month, months, mood,
  morning, mother, mountain, mountains, mouth, move, movie, mum, museum, music, name, national,
  natural, nature, need, needs, neighborhood, neighbourhood, nervous, network, new, news, nice,
  night, nights, noise, noon, normal, north, note, notes, number, nurse, ocean, odd, offer, office,
  offline, oil, old, one, online, open, order, outside, overseas, page, paid, pain, pair, panic,
  paper, paradise, parent, parents, park, part, part-time, party, pass, past, pay, peace, peanuts,
  people, perfect, person, personal, pet, pharmacy, phone, photo, pick, picture, piece, pizza,
  place, plan, plane, plant, play, plenty, point, police, politics, pool, poor, position, possible,
  post, poverty, power, practice, present, pressure, price, prison, private, problem, process,
  product, production, program, project, proper, proud, pub, public, pull, pure, push, put, queue,
  quick, quiet, quit, race, radio, rain, ran, random, range, rate, rather, reach, read, ready, real,
  reality, reason, red, regret, regular, remote, rent, report, research, rest, restaurant, result,
  retail, return, review, rich, ride, risk, river, road, rock, role, room, rough, round, rule, run,
  runs, rural, rush, sad, safe, said, sales, salon, same, sat, save, saw, say, scale, scary, school,
  science, screen, sea, season, seat, second, secret, section, security, see, self, sell, send,
  senior, sense, sent, serious, server, service, set, several, shame, shape, share, shift, shifts,
  shock, shop, short, show, sick, side, sight, sign, silence, silly, simple, sin, single, sister,
  sit, site, size, sleep, slept, slow, small, smart, snow, social, soft, software, sold, son, song,
  sort, sound, south, space, speak, special, speed, spend, spent, sport, sports, spot, spring,
  squalor, staff, stage, stand, standard, start, startup, state, stay, step, stock, stop, storage,
  store, story, strange, street, stress, strong, stuck, student, studio, study, stuff, stupid,
  style, suburb, suburbia, suburbs, success, summer, sun, support, sure, sweet, system, table, take,
  talk, tall, task, tax, tea, teach, teacher, team, tech, tent, term, terrible, terror, test, text,
  therapy, thing, things, third, thought, ticket, time, times, tiny, tips, took, top, total, touch,
  tour, town, track, trade, traffic, trailer, train, travel, tree, trip, trouble, truck, true,
  trust, truth, try, turn, twin, type, ugly, uncle, uni, union, unit, university, upset, upstairs,
  uptown, urban, use, usual, utter, vacation, vain, value, van, video, view, village, visit, voice,
  wait, walk, wall, want, wants, war, warehouse, warm, wash, watch, water, way, weak, wear, weather,
  web, website, week, weekend, weekends, weeks, weight, weird, went, west, wet, white, whole, wide,
  wife, wild, win, window, wine, winter, woke, woman, women, won, wonder, wood, woods, word, words,
  work, works, world, worry, worse, worst, worth, write, wrong, yard, year, years, yoga, young, zero

# They may come before a clause's first word.
interjection: and, oh, ok, okay, well, yeah, yep, yes, wow, haha, lol, btw, fyi, anyway, personally

# Before the `@`, each marks an address that a service sends from for many people.
shared_address: >-
  noreply, no-reply, no reply, donotreply, do-not-reply, notification, notifications, notify,
  mailer, bounce, bounces, messages-noreply, comments-noreply, calendar-notification

# A sentence that starts with one corrects the speaker's last turn.
slip: oops, whoops, typo, correction, my bad, scratch that, i misspoke, my mistake, sorry typo
