package incident

// Valid reports whether s is one of the statuses.
func (s Status) Valid() bool { return s.Active() || s == Completed || s == Failed || s == Cancelled }

// Valid reports whether o is one of the outcomes.
func (o Outcome) Valid() bool {
	switch o {
	case Verified, Unverified, NotReproduced, Flaky, GaveUp, NoProgress, BudgetExhausted, Blocked, NotAttempted, Error:
		return true
	}
	return false
}
