package store

import "reins/internal/event"

const quarterMillis = 15 * 60 * 1000

func (s *sessionRow) addSpending(call *callRow, spend event.Spend) {
	if s.spent == nil {
		s.spent = map[int64]event.Usage{}
	}
	start := call.time - call.time%quarterMillis
	quarter := s.spent[start]
	quarter.AddModel(call.model, spend)
	s.spent[start] = quarter
}

func (s *sessionRow) saveSpending(t *tx) error {
	for start, quarter := range s.spent {
		for model, spend := range quarter {
			if err := addToQuarter(t, s.id, start, model, spend); err != nil {
				return err
			}
		}
	}
	s.spent = nil
	return nil
}

func addToQuarter(t *tx, session, start int64, model string, spend event.Spend) error {
	tokens := spend.Tokens
	err := t.exec(`INSERT INTO spending VALUES (?, ?, ?, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE SET
		calls = calls + ?4, input = input + ?5, output = output + ?6, cache_read = cache_read + ?7, cache_write = cache_write + ?8,
		cache_write_hour = cache_write_hour + ?9, logged_nano_usd = logged_nano_usd + ?10`,
		session, start, model, int64(spend.Calls), tokens.Input, tokens.Output,
		tokens.CacheRead, tokens.CacheWrite, tokens.CacheWriteHour, spend.LoggedNanoUSD)
	if err != nil || spend.Calls > 0 {
		return err
	}
	return t.exec(`DELETE FROM spending WHERE session = ? AND time = ? AND model = ? AND calls = 0`, session, start, model)
}
