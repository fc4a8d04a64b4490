import { optionalText, parseJson, textOf } from '../base/fields';
import { callUsageOf } from '../events/usage';
import { databaseStamp, storeDatabase, withDatabaseCopy } from '../store/home/database';
import type { Spend } from './spends';

export interface DatabaseSession {
  /** Oldest first. */
  rows: Spend[];
  place?: { repository?: string; cwd?: string };
}

function spendOf(row: Record<string, unknown>): Spend {
  const { model, amounts } = callUsageOf({
    model: row.model,
    inputTokens: row.input_tokens,
    outputTokens: row.output_tokens,
    cacheReadTokens: row.cache_read_tokens,
    cacheWriteTokens: row.cache_write_tokens,
    cost: row.request_multiplier,
    initiator: row.initiator ?? undefined,
    copilotUsage: {
      totalNanoAiu: row.total_nano_aiu,
      tokenDetails: row.initiator === 'compaction' ? parseJson(textOf(row.token_details_json)) : undefined,
    },
  });
  // SQLite's own format is in UTC, and does not say so.
  const time = Date.parse(textOf(row.created_at).replace(/^(\S+) ([\d:.]+)$/, '$1T$2Z')) || 0;
  return { kind: 'call', time, agent: optionalText(row.agent_id ?? row.parent_tool_call_id), model, amounts, gaps: 0 };
}

/** The sessions whose number of calls there is not the one in `counted`. */
export async function readDatabase(
  home: string,
  counted: ReadonlyMap<string, number>,
): Promise<Map<string, DatabaseSession>> {
  const sessions = new Map([...counted.keys()].map((id): [string, DatabaseSession] => [id, { rows: [] }]));
  if (!databaseStamp(home)) return sessions;
  return withDatabaseCopy(storeDatabase(home), (database) => {
    const hasTable = (name: string) => database.get('SELECT 1 FROM sqlite_master WHERE name = ?', name);
    if (!hasTable('assistant_usage_events')) return sessions;
    for (const { id, calls } of database.all(
      'SELECT session_id AS id, count(*) AS calls FROM assistant_usage_events GROUP BY 1',
    ))
      if (calls === counted.get(String(id))) sessions.delete(String(id));
      else sessions.set(String(id), { rows: [] });
    const wanted = JSON.stringify([...sessions.keys()]);
    const among = 'IN (SELECT value FROM json_each(?))';
    const calls = database.prepare(`SELECT * FROM assistant_usage_events WHERE session_id ${among} ORDER BY rowid`);
    for (const row of calls.iterate(wanted)) sessions.get(String(row.session_id))?.rows.push(spendOf(row));
    calls.finalize();
    for (const { id, repository, cwd } of hasTable('sessions')
      ? database.all(`SELECT * FROM sessions WHERE id ${among}`, wanted)
      : [])
      (sessions.get(String(id)) as DatabaseSession).place = {
        repository: optionalText(repository),
        cwd: optionalText(cwd),
      };
    return sessions;
  });
}
