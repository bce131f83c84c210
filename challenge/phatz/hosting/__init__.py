"""Teams, the ledger, the rules, the inbox, the queue of uploads, the standings, and closing."""
