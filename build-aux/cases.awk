# Reads the TAP of a test program, whose tests are called SETTING/TOPIC/CASE, and prints one result
# for each distinct case. A case fails if it fails in any setting, and is skipped if it ran in none.

/^1\.\.[0-9]+/ {
    planned = substr($1, 4) + 0
    plans++
    next
}

/^(not )?ok( |$)/ {
    results++
    name = $0
    # CMocka 1.1.5 prints a skip as "not ok N # SKIP NAME".
    skipped = sub(/^(not )?ok [0-9]+ # SKIP */, "", name) || sub(/ # SKIP.*/, "", name)
    sub(/^(not )?ok *[0-9]*( ?-)? */, "", name)
    setting = "default"
    if (match(name, /\/[^\/]+\/[^\/]+$/)) {
        setting = substr(name, 1, RSTART - 1)
        name = substr(name, RSTART + 1)
    }
    if (!(name in runs))
        names[++cases] = name
    runs[name] += !skipped
    if (skipped)
        next
    settings += !seen[setting]++
    total++
    if ($1 == "not") {
        failed[name] = failed[name] " " setting
        print "# failed: " setting "/" name
    }
    next
}

{ print }

END {
    for (i = 1; i <= cases; i++) {
        name = names[i]
        ran += runs[name] > 0
        if (name in failed)
            print "not ok " i " - " name ", in" failed[name]
        else if (!runs[name])
            print "ok " i " - " name " # SKIP"
        else
            print "ok " i " - " name (settings > 1 ? " (settings: " runs[name] ")" : "")
    }
    if (plans != 1 || results != planned)
        print "not ok " (++cases) " - the program reported " (results + 0) " of " (planned + 0) " tests"
    print "1.." (cases + 0)
    print "# cases: " (ran + 0) ", settings: " (settings + 0) ", runs: " (total + 0)
}
