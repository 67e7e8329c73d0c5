# Turns one command's --help into a subsection of the man page: its usage, prose, indented examples and flags.

# So that what is copied from the page can be typed: roff would change hyphens and quotes.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function enter(kind) {
    if (kind == within)
        return
    if (within == "example")
        print ".EE\n.RE"
    if (kind == "example")
        print ".PP\n.RS 4\n.EX"
    if (kind == "prose" && NR > 3)
        print ".PP"
    within = kind
}

NR == 1 {
    sub(/^Usage: /, "")
    print ".SS \"" literal($0) "\""
    next
}

# The page says once that every command has --help.
/^Help:$/ { exit }

/^$/ {
    enter("")
    next
}

/^      --[a-z]/ {
    enter("flag")
    print ".TP\n.B " literal($1)
    sub(/^ *[^ ]+/, "")
}

within == "flag" {
    sub(/^ +/, "")
    if ($0 != "")
        print literal($0)
    next
}

/^    / {
    enter("example")
    print literal(substr($0, 5))
    next
}

{
    enter("prose")
    print literal($0)
}

END { enter("") }
