-- When each running timer started, to find those that a clock which was ahead has started.
CREATE INDEX messages_by_timer_start ON messages (expires_at - expires_in * 1000) WHERE expires_at IS NOT NULL;
