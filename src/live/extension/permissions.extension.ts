/** The extension that answers Copilot's permission questions, each for one call only. */
import { fieldsOf, listOf, optionalText } from '../../base/fields';
import { runExtension } from './service';

const ANSWER = 'permissions.handlePendingPermissionRequest';

// With no result from here, Copilot shows its own dialog as ever.
await runExtension({ onPermissionRequest: () => ({ kind: 'no-result' }) }, async (service) => {
  service.follow(['permission']);
  const earlier = await service.call('permissions.pendingRequests').catch(() => undefined);
  for (const { requestId, request } of listOf(earlier?.items).map(fieldsOf))
    service.addPending('permission', { requestId, promptRequest: request });
  await service.serve('permissions', {
    permit: {
      needs: [ANSWER],
      async run({ id, isAllowed, reason }) {
        if (!service.state.pending.some((open) => open.id === id)) return false;
        const result =
          isAllowed === true ? { kind: 'approve-once' } : { kind: 'reject', feedback: optionalText(reason) };
        return (await service.call(ANSWER, { requestId: id, result })).success === true;
      },
    },
  });
});
