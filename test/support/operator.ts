import { commandLineOperator } from '../../src/cli/operator';

/** Runs operations in this process, as a subcommand with --yes would. */
export const operatorOf = (box) => commandLineOperator({ environment: box.environment, flags: { yes: true } });
