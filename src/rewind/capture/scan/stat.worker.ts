import { serve } from '../../../base/threads';
import { statFromTheEnd } from './shared-stats';

serve({ statFromTheEnd });
