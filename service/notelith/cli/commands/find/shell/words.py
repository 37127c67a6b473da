"""The words of the language that the shell completes."""

KEYWORDS = """
    ALL AND ANY AS ASC BY CALL CASE COLLECT CONTAINS COUNT DESC DISTINCT ELSE END ENDS EXISTS
    EXPLAIN FALSE IN IS LIMIT MATCH NOT NULL OPTIONAL OR ORDER PROFILE RETURN SHORTEST SKIP STARTS
    THEN TRUE UNION UNWIND WHEN WHERE WITH XOR YIELD
""".split()  # noqa: SIM905

# They look like functions, but are part of the grammar.
FORMS = ("allShortestPaths", "none", "reduce", "shortestPath", "single")

FUNCTIONS = """
    abs acos asin atan atan2 avg ceil coalesce collect cos count date date.truncate datetime
    datetime.fromEpoch datetime.fromEpochMillis datetime.truncate degrees duration duration.between
    duration.inDays duration.inMonths duration.inSeconds e endNode exists exp floor head id isEmpty
    isNaN join keys labels last left length localdatetime localdatetime.truncate localtime
    localtime.truncate log log10 lower ltrim max min nodes nullIf percentileCont percentileDisc pi
    properties radians rand range relationships replace reverse right round rtrim sign sin size
    split sqrt startNode stDev stDevP substring sum tail tan time time.truncate timestamp toBoolean
    toBooleanOrNull toFloat toFloatOrNull toInteger toIntegerOrNull toList toLower toString
    toStringOrNull toUpper trim type upper valueType
""".split()  # noqa: SIM905

_HITS = ("node", "score", "snippet", "line")
# Each with the columns that it yields.
PROCEDURES = {
    "notes.labels": ("label", "count"),
    "notes.tags": ("tag", "count"),
    "notes.verbs": ("verb", "count", "fromTypes", "toTypes"),
    "notes.fields": ("field", "count", "types", "example"),
    "notes.search": _HITS,
    "notes.similar": _HITS,
    "notes.unlinkedMentions": _HITS,
    "graph.pageRank": ("node", "score"),
    "graph.components": ("node", "component"),
    "graph.strongComponents": ("node", "component"),
    "graph.communities": ("node", "community"),
    "graph.labelPropagation": ("node", "community"),
}
