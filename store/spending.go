package store

import "reins/internal/event"

const quarterMillis = 15 * 60 * 1000

func (s *sessionRow) addSpending(millis int64, model event.BilledModel, spend event.Spend) {
	if s.spent == nil {
		s.spent = map[int64]event.Usage{}
	}
	start := millis - millis%quarterMillis
	quarter := s.spent[start]
	quarter.AddModel(model, spend)
	s.spent[start] = quarter
}

func (s *sessionRow) saveSpending(t *tx) error {
	for start, quarter := range s.spent {
		for model, spend := range quarter {
			if err := addToQuarter(t, s.id, start, modelText(model), spend); err != nil {
				return err
			}
		}
	}
	s.spent = nil
	return nil
}

func addToQuarter(t *tx, session, start int64, model string, spend event.Spend) error {
	err := t.exec(`INSERT INTO spending (session, time, model, `+spendColumns+`) VALUES (?, ?, ?, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
		ON CONFLICT DO UPDATE SET calls = calls + ?4, input = input + ?5, output = output + ?6, cache_read = cache_read + ?7,
		cache_write = cache_write + ?8, cache_write_hour = cache_write_hour + ?9, web_searches = web_searches + ?10,
		logged_nano_usd = logged_nano_usd + ?11`, spendValues(spend, session, start, model)...)
	if err != nil || spend.Calls > 0 {
		return err
	}
	return t.exec(`DELETE FROM spending WHERE session = ? AND time = ? AND model = ?
		AND calls = 0 AND web_searches = 0 AND input + output + cache_read + cache_write = 0`, session, start, model)
}
