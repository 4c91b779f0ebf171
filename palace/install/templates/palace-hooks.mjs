// Written by `palace install`, which replaces it. Remove this line to keep your own edits.
//
// A DeepSeek Harness plugin that sends Claude Code's hook events to `palace-hook`. dsh has a bridge for such hooks, but
// does not ship with it, and the bridge runs them in the sandbox and does not wait for SessionStart.
import { execFile } from 'node:child_process'
import { randomUUID } from 'node:crypto'

export const name = 'palace-hooks'

const TIMEOUT_MS = 10_000
const TOOLS = ['read', 'edit', 'write', 'str_replace_editor', 'bash', 'pwsh']
const FAILED = /^\[exit code: -?\d+\]$/m

const textOf = blocks => (blocks ?? []).filter(block => block.type === 'text').map(block => block.text).join('\n')

export function apply(ctx, { command, args }) {
  const starts = new WeakMap()
  const replies = new WeakMap()

  // Gives the messages to add to the chat. A fault gives none, since memory must never stop a turn.
  function fire(agent, event, fields) {
    return new Promise(resolve => {
      const { header } = agent.session
      if (header.origin === 'subagent') return resolve('')
      const transcript = ctx.get('sessionPersistence')?.locate(header)?.path
      const common = { hook_event_name: event, session_id: header.id, cwd: header.cwd, transcript_path: transcript }
      const child = execFile(command, args, { timeout: TIMEOUT_MS, windowsHide: true }, (_, out) => resolve(out))
      child.stdin.on('error', () => {}).end(JSON.stringify({ ...common, ...fields }))
    })
      .then(out => [{ type: 'text', text: JSON.parse(out).hookSpecificOutput.additionalContext }])
      .then(content => [{ id: randomUUID(), role: 'user', content, source: { kind: 'plugin', plugin: name } }])
      .catch(() => [])
  }

  ctx.on('agent/session-start', ({ agent, source }) => {
    starts.set(agent, fire(agent, 'SessionStart', { source }))
  })

  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const decision = await next()
    if (decision.kind !== 'enter') return decision
    const added = [...((await starts.get(agent)) ?? [])]
    starts.delete(agent)
    const prompt = textOf(messages.filter(({ source }) => source?.kind === 'user').flatMap(({ content }) => content))
    if (prompt) added.push(...(await fire(agent, 'UserPromptSubmit', { prompt })))
    return { ...decision, messages: [...decision.messages, ...added] }
  })

  ctx.on('tools/post-execute', async (call, result, next) => {
    const decision = await next()
    if (!call.agent || !TOOLS.includes(call.name)) return decision
    const output = textOf(result.content)
    const used = { tool_name: call.name, tool_input: call.arguments }
    const added = result.isError || (['bash', 'pwsh'].includes(call.name) && FAILED.test(output))
      ? await fire(call.agent, 'PostToolUseFailure', { ...used, error: output.replace(FAILED, '') })
      : await fire(call.agent, 'PostToolUse', { ...used, tool_response: { stdout: output } })
    return added.length ? { ...decision, additionalContexts: [...added, ...(decision.additionalContexts ?? [])] } : decision
  })

  ctx.on('session/event', (session, event) => {
    if (event.type === 'assistant/message') replies.set(session, textOf(event.data?.message?.content))
  })

  // A chat in dsh has no end, since its server runs on. So every turn is saved, as before a compaction.
  ctx.on('agent/turn-stopping', async ({ agent }) => {
    await fire(agent, 'Stop', { last_assistant_message: replies.get(agent.session) })
    await fire(agent, 'PreCompact', {})
  })
}
